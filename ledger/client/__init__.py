"""One actor at one clone. Every capability reads and writes through this, on writer or follower."""
