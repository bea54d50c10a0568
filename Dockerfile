# docker build -t mailsift .                        serves and scores; no TensorFlow
# docker build -t mailsift-train --target train .   trains too
ARG BASE=python:3.13-slim-bookworm

FROM ${BASE} AS build
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never VIRTUAL_ENV=/opt/mailsift
WORKDIR /src
COPY pyproject.toml uv.lock ./
RUN pip install --no-cache-dir uv==0.14.0 \
    && uv venv "$VIRTUAL_ENV" \
    && uv export --quiet --frozen --no-dev --extra all --no-emit-project -o /train.txt \
    && uv export --quiet --frozen --no-dev --extra all --no-emit-project -o /serve.txt \
        --prune tensorflow --prune tensorflow-cpu \
    && uv pip install --no-deps -r /serve.txt

FROM build AS build-train
RUN uv pip install --no-deps -r /train.txt
COPY . .
RUN uv pip install --no-deps .

FROM build AS build-serve
COPY . .
RUN uv pip install --no-deps . \
    && HF_HOME=/opt/encoders "$VIRTUAL_ENV/bin/python" -c \
        "from training.meaning.finding import DEFAULT, load_encoder; load_encoder(DEFAULT, print)" \
    && chmod -R a+rX /opt/encoders

FROM ${BASE} AS runtime
# For scans in more languages: --build-arg OCR_PACKAGES="tesseract-ocr-deu tesseract-ocr-fra"
ARG OCR_PACKAGES=""
# To produce Word and PowerPoint files as images: --build-arg LIBREOFFICE=yes
ARG LIBREOFFICE=""
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr ${OCR_PACKAGES} \
        fonts-liberation fonts-noto-core fonts-noto-cjk \
        ${LIBREOFFICE:+libreoffice-writer libreoffice-impress libreoffice-draw} \
    && rm -rf /var/lib/apt/lists/*
# A named volume takes its owner from the folder that it is mounted on.
RUN groupadd --gid 10001 mailsift \
    && useradd --uid 10001 --gid 10001 --create-home mailsift \
    && install -d -o mailsift -g mailsift /model /data
# Whoever runs a container with --user has no home, into which the encoder could be downloaded.
COPY --from=build-serve --chown=10001:10001 /opt/encoders /opt/encoders
ENV PATH=/opt/mailsift/bin:$PATH HF_HOME=/opt/encoders
USER 10001:10001
WORKDIR /data
ENTRYPOINT ["mailsift"]

FROM runtime AS train
COPY --from=build-train /opt/mailsift /opt/mailsift
CMD ["--help"]

FROM runtime AS serve
COPY --from=build-serve /opt/mailsift /opt/mailsift
ENV MAILSIFT_MODEL=/model MAILSIFT_HOST=0.0.0.0 MAILSIFT_PORT=8000
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s CMD ["python", "-c", \
    "import http.client, os, sys; \
c = http.client.HTTPConnection('127.0.0.1', int(os.environ['MAILSIFT_PORT'])); \
c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
CMD ["serve"]
