"""Files that people hand in: messages, gold labels, posts and decisions."""
