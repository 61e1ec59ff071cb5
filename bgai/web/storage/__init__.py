"""The browser's matches, reviews and drills on disk."""
