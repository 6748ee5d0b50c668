"""Take approved tasks through the door."""
