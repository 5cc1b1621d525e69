metadata description = 'Allows putting a user-assigned identity that exists on a VM.'

import { grant, roles } from '../roles.bicep'

param name string
param principalId string

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: name
}

resource assignment 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: identity
  name: guid(identity.id, principalId, roles.managedIdentityOperator)
  properties: grant(principalId, roles.managedIdentityOperator)
}
