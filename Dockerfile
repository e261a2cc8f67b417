FROM python:3.11-slim-bookworm AS build
WORKDIR /source
RUN python -m venv /opt/clauselens
COPY . .
RUN /opt/clauselens/bin/pip install --no-cache-dir --constraint constraints.txt ".[cluster,databases]"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/clauselens /opt/clauselens
ENV PATH=/opt/clauselens/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/clauselens \
    CLAUSELENS_HOME=/data \
    CLAUSELENS_HOST=0.0.0.0 \
    CLAUSELENS_PORT=8050 \
    CLAUSELENS_NO_BROWSER=1
# The cache stays writable: on a processor of another kind than the builder's, the kernels compile again.
RUN useradd --create-home --uid 10001 clauselens \
    && install --directory --owner clauselens --mode 700 /data /var/cache/clauselens
USER 10001
WORKDIR /home/clauselens
RUN python -c "from clauselens.warm_up import warm_up; warm_up()"

VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['CLAUSELENS_PORT'])); c.request('GET', '/api/health'); sys.exit(c.getresponse().status != 200)"]
CMD ["clauselens", "serve"]
