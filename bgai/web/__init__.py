"""The board in the browser, and the JSON API behind it."""
