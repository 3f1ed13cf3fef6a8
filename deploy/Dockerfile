# From the root of the repository: docker build -f deploy/Dockerfile -t streamsal:0.1.0 .
FROM python:3.11-slim-bookworm AS build
COPY pyproject.toml README.md LICENSE /source/
COPY streamsal /source/streamsal
RUN python -m venv /opt/streamsal \
    && /opt/streamsal/bin/pip install --no-cache-dir "/source[cluster]"

FROM python:3.11-slim-bookworm AS base
# DASH needs ffmpeg, and SRT needs libsrt.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ffmpeg libsrt1.5-gnutls tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /tmp streamsal \
    && install -d -o streamsal /var/lib/streamsal
COPY --from=build /opt/streamsal /opt/streamsal
COPY deploy/entrypoint.sh /usr/local/bin/
# Compiled kernels are tied to a CPU model; naming a common level lets the image move between hosts.
# On Arm, build with --build-arg CPU=generic.
ARG CPU=x86-64-v3
ENV PATH=/opt/streamsal/bin:$PATH NUMBA_CPU_NAME=$CPU NUMBA_CPU_FEATURES=""
RUN NUMBA_CACHE_DIR=/opt/kernels streamsal demo --keep /opt/demo > /dev/null

# The demo programme as an endless MPEG-TS feed, for the Compose file.
FROM base AS feed
USER 10001
ENTRYPOINT ["ffmpeg", "-v", "error", "-re", "-stream_loop", "-1", "-i", "/opt/demo/demo.mp4", "-c", "copy", "-f", "mpegts"]

FROM base AS engine
USER 10001
WORKDIR /var/lib/streamsal
ENTRYPOINT ["tini", "--", "entrypoint.sh"]
CMD ["streamsal", "serve", "/etc/streamsal/channels.toml"]
