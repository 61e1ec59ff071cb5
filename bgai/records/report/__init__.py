"""Reviews for people to read: phrases, the HTML page and flash cards."""
