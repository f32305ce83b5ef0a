"""What model calls cost. prices.json is exported from genai-prices (MIT licence, Pydantic Services Inc.)."""
