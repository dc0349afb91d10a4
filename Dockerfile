FROM python:3.11-slim

# Pass an index of CPU-only torch builds to save several GB.
ARG PIP_EXTRA_INDEX_URL
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
COPY migrations migrations
COPY templates templates
RUN pip install --no-cache-dir --constraint constraints.txt ".[onnx]" && useradd --create-home taskbook

USER taskbook
WORKDIR /home/taskbook
EXPOSE 8000
CMD ["taskbook", "serve", "--host", "0.0.0.0"]
