# Build it from the project's root: docker build -f deploy/Dockerfile .
FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir /source && rm -r /source

# Compiled now, so that the first start does not wait.
ENV NUMBA_CACHE_DIR=/var/cache/csiwatch
RUN csiwatch compile

COPY deploy/entry.py /entry.py
VOLUME /data
ENTRYPOINT ["python", "/entry.py"]
