metadata description = 'Assigns roles on a resource group that exists.'

import { grant } from '../roles.bicep'

param principalId string
param grants { role: string, limits: { condition: string, conditionVersion: string }? }[]

resource assignments 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for each in grants: {
    name: guid(resourceGroup().id, principalId, each.role)
    properties: { ...grant(principalId, each.role), ...(each.?limits ?? {}) }
  }
]
