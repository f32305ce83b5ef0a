"""Records in, facts out. Nothing here knows SQL, Blobs or index ids."""
