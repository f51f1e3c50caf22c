apiVersion: v2
name: stackctl
description: The stackctl controller, which serves ResourceGraphs and kro's definitions
version: 0.1.0
appVersion: 0.1.0
