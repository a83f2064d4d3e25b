"""Rows of packets: delimited text, JSON, Parquet and workbooks. Libraries split them into cells.

- **Text** may have commas, semicolons, tabs, bars or spaces, and decimal commas, titles, units,
  totals, an index column or UTF-16, but no thousands marks. A line has at most 16 MiB.
- **JSON** is one object a line, or one document of at most 256 MiB, also as pandas saves it. Nested
  keys are named `outer.inner`.
- **Parquet** may have plain, list and binary columns.
- **Workbooks** (`.xlsx`, `.xls`, `.ods`) have at most 50 million cells, which are held in memory.
  `variable` chooses among sheets.

The columns or keys are read like this:

- **The CSI** is at least 8 names that differ only in a number (`amp_0`, `7`, `Sub 3 RXTX 1/0`), a
  list, or bytes in hex or base64. `real_0` with `imag_0`, and cells such as `3-4j`, are complex.
  Of several, an ESP32's buffer wins, then amplitudes, then what is named like CSI; `variable` takes
  the start of a name. `packet_0` and the like are packets, if there is no clock.
- **A clock** is `time`, `ts`, `elapsed_ms` or the like, or dates.
- **The RSSI** is `rssi`, if it is in dBm. **The sender** is a column of addresses, or `tx`.
- **The board** is `node_id`, `board`, `device`, `rx`, `ip` or the like. Its node is the number that
  ends its name, or else its place in the file.
- Without a header, the CSI is the list, or else every column of numbers less a rising one among the
  first three. Time may then run across the columns.

Rows with the sizes and nulls of an ESP32's buffers may differ in width, and give their first field.
Otherwise the most frequent width is used, and other rows are counted in `source.skipped`.
"""
