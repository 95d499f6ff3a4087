"""Import hand-edited state files: Current, Goal, Task Plan and current-task.json.

`finding` picks a folder's files, and a `document` is one file's value. Its `layout` says where the
rows are, and its `shape` or one of the `trackers` what their keys mean. `reading` turns the rows
into fields, `merging` joins copies and kinds into subjects, and `import_plan` makes intents of
those. `rendering` and `cutover` write the ledger's state back in the files' own format.
`facts` reads a file of settings.
"""
