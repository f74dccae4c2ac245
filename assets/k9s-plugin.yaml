# Add this entry to k9s's plugins.yaml. Shift-W on a pod then asks podfit why.
plugins:
  podfit:
    shortCut: Shift-W
    description: Why not running?
    scopes: [pods]
    command: podfit
    background: false
    args: [--context=$CONTEXT, --pod=$NAMESPACE/$NAME]
