"""Custom XML: data of any shape that a document carries, and that its fields may show."""

from sources.content import Content
from sources.documents.strings import names
from sources.documents.xml.walk import Attributes, Closer, Walk


class _CustomWalk(Walk):
    # SharePoint's descriptions of the data, and not the data.
    textless = names("schema contentTypeSchema FormTemplates datastoreItem")

    def enter(self, name: str, attributes: Attributes) -> Closer:
        for key, value in attributes.items():
            # A bibliography, even an empty one, names its style.
            if not key.startswith(("xmlns", "xsi:")) and name != "Sources":
                self.content.add_note(value)
        return None


def add_custom_xml(content: Content, data: bytes) -> None:
    walk = _CustomWalk(content)
    walk.keeps_numbers = True
    is_narrow = b"\0" not in data[:4]
    walk.read([data.rstrip(b"\0") if is_narrow else data])
