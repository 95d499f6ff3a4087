"""Deciding intents and committing their entries, on one clone. `sync` says where and when.

Take the lock, catch the index up, decide, render the views that changed, write the objects and
flush them, swap `main` and flush, refresh the work tree. A crash before the swap leaves nothing.
After it, the next command finishes the job.
"""
