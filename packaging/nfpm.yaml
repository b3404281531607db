# The .deb. scripts/release runs nfpm in a folder that holds what an archive does, and packaging/.
name: argseal
version: ${VERSION}
arch: ${ARCH}
section: net
maintainer: Argseal maintainers <maintainers@users.noreply.argseal.example>
homepage: https://github.com/argseal/argseal
license: Apache-2.0
description: |-
  OpenID CIBA server for the calls of AI agents
  Holds a call until the person approves its exact arguments on their own
  device, then issues a token that works once, and keeps a signed receipt.
depends: [ca-certificates, passwd]
umask: 0o022
contents:
  - {src: argseal, dst: /usr/bin/argseal}
  - {src: packaging/argseal.service, dst: /usr/lib/systemd/system/argseal.service}
  - {src: completions/argseal.bash, dst: /usr/share/bash-completion/completions/argseal}
  - {src: completions/_argseal, dst: /usr/share/zsh/vendor-completions/_argseal}
  - {src: completions/argseal.fish, dst: /usr/share/fish/vendor_completions.d/argseal.fish}
  - {src: keycloak, dst: /usr/share/argseal/keycloak, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/argseal/copyright}
  - {src: README.md, dst: /usr/share/doc/argseal/README.md}
  - {src: docs, dst: /usr/share/doc/argseal/docs, type: tree}
scripts:
  postinstall: packaging/postinst
  preremove: packaging/prerm
  postremove: packaging/postrm
