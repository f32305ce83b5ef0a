"""Finding and replacing secrets, e-mail addresses and user names. It works on UTF-8 and knows no database."""
