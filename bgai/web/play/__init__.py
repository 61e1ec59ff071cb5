"""Playing against the bot: opponents, dice, turns and the tutor."""
