"""Flat OpenDocument files with a word planted in each place, for LibreOffice to save in others.

Each word starts with "zq", and the rest of it names its place.
"""

import shutil
import subprocess

import pytest

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")

_OASIS = ["office", "style", "text", "table", "meta", "number", "presentation", "form", "chart"]
_NAMESPACES = {name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in _OASIS} | {
    "draw": "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0",
    "number": "urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0",
    "svg": "urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0",
    "fo": "urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0",
    "of": "urn:oasis:names:tc:opendocument:xmlns:of:1.2",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xlink": "http://www.w3.org/1999/xlink",
    "officeooo": "http://openoffice.org/2009/office",
}
_META = """<office:meta><dc:title>zqtitle</dc:title><dc:subject>zqsubject</dc:subject>
<dc:description>zqdescription</dc:description><meta:keyword>zqkeyword</meta:keyword>
<meta:initial-creator>zqauthor</meta:initial-creator><dc:creator>zqeditor</dc:creator>
<meta:user-defined meta:name="Matter">zqproperty</meta:user-defined></office:meta>"""
_STRUCK = """<style:style style:name="struck" style:family="text"><style:text-properties
style:text-line-through-style="solid" style:text-line-through-type="single"/></style:style>
<style:page-layout style:name="paper"/>"""
_SIZE = 'svg:width="7cm" svg:height="2cm" svg:x="1cm" svg:y="9cm"'
_DATE = "<dc:date>2001-05-15T09:30:00</dc:date>"


def p(text):
    return f"<text:p>{text}</text:p>"


def _cell(text="", inside="", attributes=""):
    kind = 'office:value-type="string"' * (bool(text) and "value-type" not in attributes)
    return f"<table:table-cell {kind} {attributes}>{inside}{text and p(text)}</table:table-cell>"


def _row(*cells):
    whole = "".join(each if "<table:" in each else _cell(each) for each in cells)
    return f"<table:table-row>{whole}</table:table-row>"


def _table(name, *rows):
    columns = '<table:table-column table:number-columns-repeated="3"/>'
    return f'<table:table table:name="{name}">{columns}{"".join(rows)}</table:table>'


def _box(text, attributes=""):
    return f"<draw:frame {_SIZE} {attributes}><draw:text-box>{p(text)}</draw:text-box></draw:frame>"


def _comment(tag="office:annotation"):
    return f"<{tag}><dc:creator>zqcommenter</dc:creator>{_DATE}{p('zqcomment')}</{tag}>"


def _flat(kind, body, styles="", master="", meta=_META):
    names = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMESPACES.items())
    page = f'<style:master-page style:name="Standard" style:page-layout-name="paper">{master}'
    return f"""<office:document {names} office:version="1.3"
office:mimetype="application/vnd.oasis.opendocument.{kind}">{meta}<office:styles/>
<office:automatic-styles>{_STRUCK}{styles}</office:automatic-styles>
<office:master-styles>{page}</style:master-page></office:master-styles>
<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"""


def _change(number, kind, text=""):
    who = f"<office:change-info><dc:creator>zqreviser</dc:creator>{_DATE}</office:change-info>"
    region = f"<text:{kind}>{who}{text}</text:{kind}>"
    return f'<text:changed-region text:id="ct{number}">{region}</text:changed-region>'


def _note(kind):
    body = f"<text:note-body>{p('zq' + kind)}</text:note-body>"
    return f'<text:note text:note-class="{kind}"><text:note-citation/>{body}</text:note>'


_ROWS = [_row("", "zqowed", "zqowing"), _row("zqparty", "", "zqamount")]
_LINK = '<text:a xlink:type="simple" xlink:href="mailto:zqlink@example.com">ask</text:a>'
_STRIKE = 'We <text:span text:style-name="struck">zqstruck</text:span> pay'
_SHAPE = f"""<draw:custom-shape {_SIZE} draw:name="zqshapename"><svg:title>zqshapetitle</svg:title>
<svg:desc>zqshapedescription</svg:desc>{p("zqshape")}
<draw:enhanced-geometry draw:type="rectangle"/></draw:custom-shape>"""
_WORD_ART = f"""<draw:custom-shape {_SIZE}>{p("zqwatermark")}<draw:enhanced-geometry
draw:type="fontwork-plain-text" draw:text-path="true"/></draw:custom-shape>"""
_OBJECT = f"""<draw:frame {_SIZE}><draw:object>
{_flat("spreadsheet", _table("S", _row("zqembedded")), meta="")}</draw:object></draw:frame>"""
_PLOT = f"""<chart:chart chart:class="chart:bar"><chart:title>{p("zqcharttitle")}</chart:title>
<chart:plot-area><chart:series chart:values-cell-range-address="local-table.B2"/></chart:plot-area>
{_table("local-table", _row("", "a"), _row("b", "1"))}</chart:chart>"""
_CHART = f"""<draw:frame {_SIZE}><draw:object>{_flat("chart", _PLOT, meta="")}</draw:object>
</draw:frame>"""

TEXT = _flat(
    "text",
    f"""<text:tracked-changes>{_change(1, "deletion", p("zqdeleted"))}{_change(2, "insertion")}
</text:tracked-changes><text:user-field-decls><text:user-field-decl office:value-type="string"
office:string-value="zqvariable" text:name="Client"/></text:user-field-decls>
{p('Seller shall <text:change text:change-id="ct1"/> be liable.')}
{p('<text:change-start text:change-id="ct2"/>zqinserted<text:change-end text:change-id="ct2"/>')}
{p(_STRIKE)}{p(f"zqbody {_LINK} {_note('footnote')} {_note('endnote')} {_comment()}")}
{_table("T", *_ROWS)}{p(_box("zqbox"))}{p(_SHAPE)}{p(_OBJECT)}{p(_CHART)}
{p('<text:bookmark text:name="zqbookmark"/>')}
{p('<text:span text:style-name="unseen">zqhidden</text:span>')}
{p('<text:alphabetical-index-mark text:string-value="zqindex"/>')}
{p('<text:text-input text:description="zqprompt">zqinput</text:text-input>')}
<text:p><text:drop-down text:name="List"><text:label text:value="zqchoice"/><text:label
text:value="zqchosen" text:current-selected="true"/>zqchosen</text:drop-down></text:p>
<text:p><text:ruby><text:ruby-base>zqbase</text:ruby-base><text:ruby-text>zqruby</text:ruby-text>
</text:ruby></text:p>
<text:list text:style-name="L"><text:list-item>{p("zqitem")}</text:list-item></text:list>
<text:section text:name="zqsectionname" text:display="none">{p("zqsection")}</text:section>
{p("Договор 契約")}""",
    """<style:style style:name="unseen" style:family="text"><style:text-properties
text:display="none"/></style:style><text:list-style style:name="L"><text:list-level-style-number
text:level="1" style:num-prefix="zqnumbering " style:num-format="1"/></text:list-style>""",
    f"""<style:header>{p("zqheader" + _WORD_ART)}</style:header>
<style:footer>{p("zqfooter")}</style:footer>""",
)


def _number(value, style=""):
    attributes = f'office:value-type="float" office:value="{value}" table:style-name="{style}"'
    return _cell(attributes=attributes)


_FORMULA = 'table:formula="of:=IF(1;&quot;zqresult&quot;;&quot;zqotherwise&quot;)"'
_FORMATS = {
    "day": """<number:date-style style:name="Nday"><number:day/><number:text>/</number:text>
<number:month/><number:text>/</number:text><number:year/></number:date-style>""",
    "share": """<number:percentage-style style:name="Nshare"><number:number
number:decimal-places="1" number:min-integer-digits="1"/><number:text>%</number:text>
</number:percentage-style>""",
    "unit": """<number:number-style style:name="Nunit"><number:number number:decimal-places="0"
number:min-integer-digits="1"/><number:text> zqunit</number:text></number:number-style>""",
}
_FIGURES = _row(
    _number("114305.76000000001"),
    _number(37026, "day"),
    _number(0.125, "share"),
    _number(7, "unit"),
)
SPREADSHEET = _flat(
    "spreadsheet",
    f"""<table:content-validations><table:content-validation table:name="v"
table:condition="of:cell-content-is-in-list(&quot;zqchoice&quot;)"><table:help-message
table:title="zqhelptitle" table:display="true">{p("zqhelp")}</table:help-message>
<table:error-message table:display="true">{p("zqerror")}</table:error-message>
</table:content-validation></table:content-validations>"""
    + _table(
        "zqsheet",
        *_ROWS,
        _FIGURES,
        _row(_cell(_STRIKE), _cell(_LINK), _cell("zqcell", _comment())),
        _row(
            _cell(attributes=_FORMULA), _cell("a", attributes='table:content-validation-name="v"')
        ),
        _row(_cell(inside=_SHAPE + _box("zqbox") + _CHART), "Договор 契約"),
        _row("zqlong " + "é契" * 6000 + " zqlongend"),
    ).replace("table:name=", 'table:style-name="printed" table:name=', 1)
    + _table("zqemptysheet", _row(""))
    + """<table:named-expressions><table:named-range table:name="zqrange"
table:cell-range-address="$zqsheet.$A$1"/></table:named-expressions>""",
    """<style:style style:name="printed" style:family="table" style:master-page-name="Standard"/>"""
    + "".join(
        f'{code}<style:style style:name="{name}" style:family="table-cell" '
        f'style:data-style-name="N{name}"/>'
        for name, code in _FORMATS.items()
    ),
    f"<style:header>{p('zqheader')}</style:header><style:footer>{p('zqfooter')}</style:footer>",
)

_NOTES = _box("zqnotes", 'presentation:class="notes"')
PRESENTATION = _flat(
    "presentation",
    f"""<presentation:footer-decl presentation:name="f">zqfooter</presentation:footer-decl>
<draw:page draw:name="zqslidename" draw:master-page-name="Standard"
presentation:use-footer-name="f">{_box("zqslidetitle", 'presentation:class="title"')}
{_box(f"zqbox {_LINK}")}{_box(_STRIKE)}{_SHAPE}{_WORD_ART}{_OBJECT}{_CHART}{_box("Договор 契約")}
<draw:frame {_SIZE}>{_table("T", *_ROWS)}</draw:frame>{_comment("officeooo:annotation")}
<presentation:notes>{_NOTES}</presentation:notes></draw:page>""",
    master=_box("zqmaster"),
)


def converted(folder, target, *paths):
    """The files that LibreOffice writes, with a profile of its own so that runs may overlap."""
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    out = folder / target.partition(":")[0]
    command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", out, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return out
