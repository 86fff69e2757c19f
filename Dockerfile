# Any image with Go, a shell and a CA bundle at the path below will do.
ARG BUILDER=docker.io/library/golang:1.26

# The builder runs on the build machine's own architecture and cross-compiles, so arm64 needs no emulator.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /stackdiag ./cmd/stackdiag

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /stackdiag /usr/bin/stackdiag
COPY LICENSE /LICENSE
USER 65532:65532
EXPOSE 9793
ENTRYPOINT ["/usr/bin/stackdiag"]
# The default of loopback could not be reached from outside the container.
CMD ["serve", "--web.listen-address=:9793"]
