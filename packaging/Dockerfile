# From the root of the checkout: docker build -f packaging/Dockerfile -t gridis .
FROM golang:1.26 AS build
ARG VERSION=0.2.0-dev
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOTOOLCHAIN=auto go build -trimpath -ldflags "-s -w -X gridis/node.version=$VERSION" -o /out/gridis . && \
    mkdir /out/data

FROM scratch
COPY --from=build /out/gridis /gridis
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
VOLUME /data
# The stock redis.conf says "dir ./".
WORKDIR /data
EXPOSE 6379
# Clients outside the container are served only once there is a password: add --requirepass.
ENV GRIDIS_DEFAULTS="--bind * --admin-bind * --dir /data"
ENTRYPOINT ["/gridis"]
