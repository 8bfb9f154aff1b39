"""Reading and writing tables: delimited text, workbooks, JSON and Parquet."""
