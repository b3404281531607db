apiVersion: v2
name: argseal
description: OpenID CIBA server for the calls of AI agents
version: 1.0.0
# The sleep action before a stop is on by default from 1.30.
kubeVersion: ">=1.30.0-0"
