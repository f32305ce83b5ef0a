"""Reading an archive, index or snapshot that came from elsewhere. Nothing in one is trusted, run or changed."""
