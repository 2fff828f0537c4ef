FROM node:22-alpine AS scripts
WORKDIR /src/static
COPY static/package.json static/package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY static/ ./
RUN npm run build

FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=scripts /src/static/dist static/dist
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -gcflags=github.com/redis/...=-l \
    -ldflags "-s -w -X main.version=${VERSION}" -o /shorthop . && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /shorthop /shorthop
COPY --from=build --chown=65532:65532 /data /data
ENV SHORTHOP_LISTEN=:8080 SHORTHOP_DATA_DIR=/data
USER 65532:65532
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=6s --start-period=60s CMD ["/shorthop", "health"]
ENTRYPOINT ["/shorthop"]
