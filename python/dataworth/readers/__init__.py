"""Reading the files that users bring: tables, curves and prices.

A file passes through these modules in order:

1. `source` unpacks and decodes its bytes, within `size_limits`.
2. `cells` recognises the format, and a module of `formats` parses it into the containers of `grid`.
3. `layout` and `header` find the table among titles, totals and notes.
4. `rows` keeps the rows that `where` asks for.
5. `values` converts each column to numbers, dates or text.

`table` runs all five steps, `curves` the first four, and `prices` the first. Each step takes the user's
`options` from a `log.ReadLog`, and records in it what was assumed or left out.
"""
