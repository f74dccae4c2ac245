# A cluster that truly has no nodes.
{apiVersion: v1, kind: NodeList, items: []}
---
{kind: Pod, metadata: {name: p}, spec: {containers: [{name: c}]}}
---
kind: Case
name: no nodes at all
args: p
code: 1
message: no nodes available to schedule pods
cause: The cluster has no nodes at all
