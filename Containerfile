# Limpet on a server; see docs/install.md. Untested: no image has been built from this file.
FROM python:3.13-slim AS build
# Such as "telegram mail".
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/limpet \
    && /opt/limpet/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && if [ -n "$EXTRAS" ]; then /opt/limpet/bin/limpet extras add "$EXTRAS"; fi

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git libgomp1 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --home-dir /data --no-create-home limpet \
    && install --directory --owner limpet --mode 700 /data
COPY --from=build /opt/limpet /opt/limpet
# A published port reaches only what listens on every address. Each request still needs the key.
ENV PATH=/opt/limpet/bin:$PATH HOME=/data LIMPET_HOME=/data/limpet LIMPET_HOST=0.0.0.0 LIMPET_PORT=8765
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8765
HEALTHCHECK --interval=60s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['LIMPET_PORT'])); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
# tini reaps what sandboxed commands leave behind.
ENTRYPOINT ["tini", "--"]
# Standard output holds a sign-in link, which does not belong in the log.
CMD ["sh", "-c", "exec limpet serve --no-browser > /dev/null"]
