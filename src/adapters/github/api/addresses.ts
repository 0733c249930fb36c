const ENTERPRISE_API = '/api/v3';
/** GitHub's own cloud has the API on a subdomain. */
const CLOUD = /^https:\/\/(?:api\.|www\.)?(github\.com|[\w-]+\.ghe\.com)(?:\/|$)/i;

export const isEnterpriseServer = (apiUrl: string): boolean => apiUrl.endsWith(ENTERPRISE_API);

/** Where people reach the GitHub whose API is at `apiUrl`. */
export function webUrlOf(apiUrl: string): string {
  const cloud = CLOUD.exec(apiUrl)?.[1];
  return cloud ? `https://${cloud}` : apiUrl.replace(/(\/api\/v3)?\/*$/, '');
}

/** The API of the GitHub that has a page at `url`. */
export function apiUrlOf(url: string): string {
  const cloud = CLOUD.exec(url)?.[1];
  return cloud ? `https://api.${cloud}` : new URL(url).origin + ENTERPRISE_API;
}
