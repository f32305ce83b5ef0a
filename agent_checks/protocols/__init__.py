"""The wire protocols of the model providers. Each module has the two functions of `wire.Protocol`."""
