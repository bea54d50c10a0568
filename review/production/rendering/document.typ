// Mail arrives as JSON, and is only ever placed as text: none of it is evaluated.
#let data = json(bytes(sys.inputs.document))
#set document(date: none)
#set page("us-letter", flipped: data.wide, margin: (x: 0.7in, top: 0.7in, bottom: 0.8in))
// The fixed-width font comes with Typst, and keeps the columns of plain mail. Its Arabic is poor.
#set text(
  font: (
    (name: "DejaVu Sans Mono", covers: regex("[^\\p{Arabic}]")),
    "Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans CJK SC", "Noto Sans", "DejaVu Sans Mono",
  ),
  size: 9pt, hyphenate: false, ligatures: false, overhang: false, cjk-latin-spacing: none,
)
#set par(leading: 0.55em, spacing: 0.55em)

#for item in data.blocks {
  if item.kind == "text" {
    set text(dir: if item.rtl { rtl } else { ltr })
    block(width: 100%, item.text)
  } else if item.kind == "fields" {
    grid(columns: (8em, 1fr), row-gutter: 0.55em, ..item.cells)
    block(above: 0.9em, below: 1.2em, line(length: 100%, stroke: 0.6pt))
  } else if item.kind == "table" {
    set text(size: 8pt)
    let columns = item.widths.map(letters => letters * 0.603em + 6.5pt)
    let cells = item.cells
    if "headed" in item {
      cells = (table.header(..cells.slice(0, columns.len()).map(strong)), ..cells.slice(columns.len()))
    }
    block(spacing: 0.9em, table(columns: columns, stroke: 0.4pt, inset: 3pt, ..cells))
  } else if item.kind == "notice" {
    align(center + horizon, text(size: 13pt, item.text))
  }
}
