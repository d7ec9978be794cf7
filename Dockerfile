FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /gatehouse ./cmd/web

FROM debian:bookworm-slim
# Build with --build-arg EXTRA=libreoffice-writer-nogui for PDF output.
ARG EXTRA=
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates $EXTRA && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 -m 700 /data
COPY --from=build /gatehouse /usr/local/bin/gatehouse
USER 65532:65532
ENV GATEHOUSE_DATA=/data GATEHOUSE_ADDR=0.0.0.0:8080 HOME=/tmp
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["gatehouse"]
CMD ["serve"]
