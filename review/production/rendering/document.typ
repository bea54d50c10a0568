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

// A text is a string, or a list of spans that each have a style.
#let styled(value) = if type(value) == str { value } else {
  for span in value {
    let body = span.text
    if span.strike { body = strike(body) }
    if span.underline { body = underline(body) }
    if span.highlight != "" { body = highlight(fill: rgb(span.highlight), body) }
    set text(fill: rgb(span.colour)) if span.colour != ""
    set text(weight: "bold") if span.bold
    set text(style: "italic") if span.italic
    [#body]
  }
}

#for item in data.blocks {
  if item.kind == "text" {
    set text(dir: if item.rtl { rtl } else { ltr })
    block(width: 100%, styled(item.text))
  } else if item.kind == "fields" {
    grid(columns: (8em, 1fr), row-gutter: 0.55em, ..item.cells)
    block(above: 0.9em, below: 1.2em, line(length: 100%, stroke: 0.6pt))
  } else if item.kind == "table" {
    set text(size: 8pt)
    let columns = item.widths.map(letters => letters * 0.603em + 6.5pt)
    let cells = item.cells.map(styled)
    if "headed" in item {
      cells = (table.header(..cells.slice(0, columns.len()).map(strong)), ..cells.slice(columns.len()))
    }
    block(spacing: 0.9em, table(columns: columns, stroke: 0.4pt, inset: 3pt, ..cells))
  } else if item.kind == "notice" {
    align(center + horizon, text(size: 13pt, item.text))
  }
}
