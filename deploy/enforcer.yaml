# What `enforce`, `cleanup` and `undo` need on top of podfit-viewer.
# RBAC cannot confine a patch to labels: this also allows tainting and cordoning.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfit-enforcer
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [patch]
