FROM python:3.11-slim

WORKDIR /source
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt PYTHONUNBUFFERED=1
COPY constraints.txt ./
# The usual build of torch brings several GB of CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps --index-url "$TORCH_INDEX" torch

COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY migrations migrations
COPY templates templates
# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -r /var/lib/apt/lists \
    && pip install ".[dask,onnx]" \
    && useradd --uid 10001 --create-home taskbook \
    && install --directory --owner taskbook --mode 700 /data

USER 10001
WORKDIR /home/taskbook
# The volume keeps the photo encoder too, so that a new container need not download it again.
ENV TASKBOOK_DATA=/data HF_HOME=/data/huggingface
EXPOSE 8000
CMD ["taskbook", "serve", "--host", "0.0.0.0"]
