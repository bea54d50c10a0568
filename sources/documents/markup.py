"""The text of HTML and RTF."""

_BLOCKS = (
    "address,article,aside,blockquote,br,caption,center,dd,div,dl,dt,fieldset,figcaption,figure,"
    "footer,form,h1,h2,h3,h4,h5,h6,header,hr,li,main,nav,ol,option,p,pre,section,table,tr,ul"
)
# A mark that survives the folding of white space.
_BREAK = "\x1e"
_MANY_TAGS = 10_000


def html_text(html: str) -> str:
    # The time to parse grows with the square of the nesting, which only a long page can have.
    if html.count("<") > _MANY_TAGS:
        from sources.isolated import isolated

        return str(isolated("html", html.encode()))
    return page_text(html)


def page_text(html: str) -> str:
    """Lines break at block tags only, so that a word in two styles stays one word."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(["script", "style", "head"])
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in page.css("td,th,img"):
        node.insert_after(" ")
    text = page.root.text() if page.root else ""
    lines = (" ".join(line.split()) for line in text.split(_BREAK))
    return "\n".join(filter(None, lines))


def rtf_text(data: bytes) -> str:
    from sources.isolated import isolated

    return str(isolated("rtf", data))
