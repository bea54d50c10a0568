"""Takes a multipart form apart, in memory. Starlette's own reader would put mail on the disk."""

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header
from starlette.exceptions import HTTPException

from service.capacity import MAX_BODY, MAX_FILES

Files = list[tuple[str, bytes]]
"""Names and contents."""

HOW = "Send mail files as multipart/form-data, as in `curl -F files=@message.eml`."


def parts(content_type: str, body: bytes) -> tuple[dict[str, str], Files]:
    fields: dict[str, str] = {}
    files: Files = []
    ended: list[bool] = []

    def on_field(field: Field) -> None:
        if field.value:
            fields[_text(field.field_name)] = _text(field.value)

    def on_file(file: File) -> None:
        # A form whose file box was left empty sends a part with neither name nor content.
        if file.file_name or file.size:
            file.file_object.seek(0)
            files.append((_text(file.file_name) or "upload", file.file_object.read()))
        if len(files) > MAX_FILES:
            raise too_many_files()

    config = {"MAX_MEMORY_FILE_SIZE": MAX_BODY, "MAX_FIELD_SIZE": MAX_BODY, "MAX_FIELDS": 100}
    try:
        parser = FormParser(
            "multipart/form-data",
            on_field,
            on_file,
            lambda: ended.append(True),
            boundary(content_type),
            config=config,
        )
        parser.write(body)
        parser.finalize()
    except FormParserError:
        ended.clear()
    if not ended:
        raise malformed()
    return fields, files


def boundary(content_type: str) -> bytes:
    kind, parameters = parse_options_header(content_type)
    if kind.lower() != b"multipart/form-data":
        raise HTTPException(415, HOW)
    if not parameters.get(b"boundary"):
        raise malformed()
    return parameters[b"boundary"]


def malformed() -> HTTPException:
    return HTTPException(400, f"The form is malformed or cut short. {HOW}")


def too_many_files() -> HTTPException:
    return HTTPException(413, f"A request may hold {MAX_FILES:,} files. Zip or split them.")


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")
