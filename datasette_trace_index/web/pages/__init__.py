"""The pages under /<database>/-/traces. Every `Page` in a module here is served."""
