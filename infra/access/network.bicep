metadata description = 'Assigns a role on a virtual network that exists.'

import { grant } from '../roles.bicep'

param name string
param principalId string
param role string

resource network 'Microsoft.Network/virtualNetworks@2024-05-01' existing = {
  name: name
}

resource assignment 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: network
  name: guid(network.id, principalId, role)
  properties: grant(principalId, role)
}
