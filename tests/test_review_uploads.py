"""Mail that is added through the server."""

import socket
import zipfile
from io import BytesIO

import psutil

from service.capacity import MAX_BODY, MAX_MAILBOXES, MIB
from tests.matters import Desk, mime

ANN = {"X-Reviewer": "ann"}
FORM = "multipart/form-data; boundary=edge"
PART = b'--edge\r\nContent-Disposition: form-data; name="files"; filename="big.mbox"\r\n\r\n'


def test_a_mailbox_past_the_usual_limit_is_streamed_and_a_kill_leaves_no_copy(serve, tmp_path):
    def body():
        yield PART
        for n in range(3):
            yield b"From a@example.com Fri Mar  1 09:00:00 2024\n" + mime(f"Bid {n}", "Megawatts")
            yield b"\n"
        yield b"\r\n" + PART.replace(b"big.mbox", b"padded.zip")
        archive = BytesIO()
        with zipfile.ZipFile(archive, "w") as zipped:
            zipped.writestr("video.bin", b"\0\1" * MAX_BODY)
            zipped.writestr("1.eml", mime("Bid 3", "Megawatts"))
        yield from (
            archive.getbuffer()[at:][:MIB].tobytes() for at in range(0, archive.tell(), MIB)
        )
        yield b"\r\n--edge--\r\n"

    desk = Desk(tmp_path)
    with serve("--matter", desk.path) as server:
        process = psutil.Process(server.process.pid)
        before, held = process.memory_info().rss, []

        def watched():
            for chunk in body():
                held.append(process.memory_info().rss)
                yield chunk

        headers = {**ANN, "Content-Type": FORM}
        upload = server.client.post("/v1/review/mail", content=watched(), headers=headers).json()
        assert (upload["state"], upload["emails"]) == ("finished", 4)
        assert upload["bytes_read"] == upload["size"] > 2 * MAX_BODY
        assert max(held) - before < MAX_BODY
        assert server.client.get("/v1/review/mail", headers=ANN).json() == upload
        assert desk.get("status")["emails"] == 4

        with socket.create_connection(("127.0.0.1", server.client.base_url.port)) as sender:
            head = (
                f"POST /review/setup/mail HTTP/1.1\r\nHost: localhost\r\nContent-Type: {FORM}\r\n"
            )
            sender.sendall(f"{head}X-Reviewer: ann\r\nContent-Length: {MAX_BODY}\r\n\r\n".encode())
            sender.sendall(PART + b"secret " * (6 * MIB))
            process.kill()
    assert all(file.name.startswith("case.matter") for file in tmp_path.iterdir())


def test_an_upload_that_cannot_be_taken_is_refused_with_its_cause(tmp_path):
    desk = Desk(tmp_path)

    def refusal(content=b"", kind=FORM, **headers):
        sent = {"Content-Type": kind, **headers}
        return desk.ask("POST", "/v1/review/mail", headers=sent, content=content).status_code

    field = b'--edge\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n--edge--\r\n'
    assert refusal(**{"Content-Length": str(MAX_MAILBOXES + 1)}) == 413
    assert refusal(kind="text/plain") == 415
    assert refusal(PART + b"cut short") == refusal(b"no form") == 400
    assert refusal((PART + b"x\r\n") * 1001 + b"--edge--\r\n") == 413
    for fields in ((b"custodian", b"Lay"), (b"custodian", b"x" * 201), (b"other", b"x")):
        assert refusal(field % fields) == 422
    assert desk.get("status")["emails"] == 0
