"""Reading the original bytes back, to check them or to restore them."""
