"""Rows of packets: delimited text, JSON, Parquet and workbooks. Libraries split them into cells."""
