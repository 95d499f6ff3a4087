"""Jobs that run unattended: the hourly backup, the watcher and the console."""
