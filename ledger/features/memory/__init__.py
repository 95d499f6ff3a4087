"""What a seat keeps: its checkpoint, journal and memories, and getting them back."""
