import type { Size } from "../arm/skus.js";
import type { Image } from "./schema/index.js";
import type { MachineFacts } from "./scope.js";

/** Where the Cluster API project publishes an image for each Kubernetes version. */
const clusterApiGallery = "ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019";

/** The versions that it published in the marketplace instead, with the dates of their Linux and Windows builds. */
const marketplaceBuilds: Record<string, [linux: number, windows?: number]> = {
  "1.27.14": [20240517, 20240515],
  "1.27.15": [20240612],
  "1.27.16": [20240717],
  "1.28.1": [20230829, 20230830],
  "1.28.2": [20230918, 20230918],
  "1.28.3": [20231023, 20231023],
  "1.28.4": [20231130, 20231122],
  "1.28.5": [20240102, 20240102],
  "1.28.6": [20240201, 20240201],
  "1.28.7": [20240223, 20240223],
  "1.28.8": [20240327, 20240327],
  "1.28.9": [20240418, 20240418],
  "1.28.10": [20240517, 20240515],
  "1.28.11": [20240612, 20240612],
  "1.28.12": [20240717, 20240717],
  "1.29.1": [20240206, 20240201],
  "1.29.2": [20240223, 20240223],
  "1.29.3": [20240327, 20240327],
  "1.29.4": [20240418, 20240418],
  "1.29.5": [20240517, 20240515],
  "1.29.6": [20240612, 20240612],
  "1.29.7": [20240717, 20240717],
  "1.30.0": [20240506, 20240418],
  "1.30.1": [20240517, 20240515],
  "1.30.2": [20240612, 20240612],
  "1.30.3": [20240717, 20240717],
};

/** For a machine that names no image: Cluster API's for its Kubernetes version, or else a plain server. */
export function defaultImage(machine: MachineFacts, size: Size | undefined): Image {
  const { kubernetesVersion: version, windowsServer = "2022" } = machine.memory.launch;
  const isWindows = machine.spec.osDisk.osType === "Windows";
  if (version === undefined) {
    const isFirstGeneration = size?.value("HyperVGenerations") === "V1";
    if (!isWindows)
      return marketplace("Canonical", "ubuntu-24_04-lts", ubuntuSku(machine, size, isFirstGeneration));
    const sku = `${windowsServer}-datacenter${isFirstGeneration ? "" : windowsServer < "2022" ? "-gensecond" : "-g2"}`;
    return marketplace("MicrosoftWindowsServer", "WindowsServer", sku);
  }

  const [major = "", minor = "", patch = ""] = version.split(/[-+.]/);
  if (machine.isLegacy && !isWindows) {
    return marketplace("cncf-upstream", "capi", `k8s-${major}dot${minor}dot${patch}-ubuntu-1804`);
  }
  const build = marketplaceBuilds[version]?.[isWindows ? 1 : 0];
  if (build !== undefined) {
    const [offer, sku] = isWindows
      ? ["capi-windows", "windows-2019-containerd-gen1"]
      : ["capi", "ubuntu-2204-gen1"];
    return marketplace("cncf-upstream", offer, sku, `${major}${minor}.${patch}.${build}`);
  }
  const name = isWindows ? `capi-win-${windowsServer}-containerd` : "capi-ubun2-2404";
  return { computeGallery: { gallery: clusterApiGallery, name, version } };
}

function ubuntuSku({ spec }: MachineFacts, size: Size | undefined, isFirstGeneration: boolean): string {
  if (spec.securityProfile?.securityType === "ConfidentialVM") return "cvm";
  if (size?.isArm) return "server-arm64";
  return isFirstGeneration ? "server-gen1" : "server";
}

function marketplace(publisher: string, offer: string, sku: string, version = "latest"): Image {
  return { marketplace: { publisher, offer, sku, version, thirdPartyImage: false } };
}
