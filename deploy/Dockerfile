# Build it from the project's root: docker build -f deploy/Dockerfile .
FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir /source && rm -r /source

# Compiled now, so that the first start does not wait. Numba ignores a cache in which it cannot
# write, and the container may be run as any user.
ENV NUMBA_CACHE_DIR=/var/cache/csiwatch
RUN csiwatch compile && chmod -R a+rwX $NUMBA_CACHE_DIR

COPY deploy/entry.py /entry.py
VOLUME /data
ENTRYPOINT ["python", "/entry.py"]
