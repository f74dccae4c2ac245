# The krew manifest. The release workflow fills in the ${…} values, and attaches it to the release.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: podfit
spec:
  version: ${VERSION}
  homepage: ${HOMEPAGE}
  shortDescription: Explain why a pod is not running, and fix it
  description: |
    Shows why every node fits or fails for a pod, by kube-scheduler's own rules,
    and proposes the smallest change that lets it run. It also lists the nodes
    that violate a policy, and works on recorded snapshots.
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: ${HOMEPAGE}/releases/download/${VERSION}/podfit-linux-amd64.tar.gz
      sha256: ${SHA256_LINUX_AMD64}
      bin: podfit
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: ${HOMEPAGE}/releases/download/${VERSION}/podfit-linux-arm64.tar.gz
      sha256: ${SHA256_LINUX_ARM64}
      bin: podfit
    - selector:
        matchLabels: {os: darwin, arch: amd64}
      uri: ${HOMEPAGE}/releases/download/${VERSION}/podfit-darwin-amd64.tar.gz
      sha256: ${SHA256_DARWIN_AMD64}
      bin: podfit
    - selector:
        matchLabels: {os: darwin, arch: arm64}
      uri: ${HOMEPAGE}/releases/download/${VERSION}/podfit-darwin-arm64.tar.gz
      sha256: ${SHA256_DARWIN_ARM64}
      bin: podfit
    - selector:
        matchLabels: {os: windows, arch: amd64}
      uri: ${HOMEPAGE}/releases/download/${VERSION}/podfit-windows-amd64.tar.gz
      sha256: ${SHA256_WINDOWS_AMD64}
      bin: podfit.exe
