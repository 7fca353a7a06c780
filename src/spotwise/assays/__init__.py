"""The assays other than expression. Each has a folder with its `settings`, its `analysis`, the
`files` that only it reads, its `section` of the report and its `simulation`.
"""
